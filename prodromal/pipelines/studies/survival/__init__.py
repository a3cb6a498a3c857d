"""The survival study: does a set of predictors improve the ranking of who progresses first?"""

"""Every survival benchmark: python -m benchmarks.survival"""

from benchmarks import accuracy, concordance, cox, hazard_ratios

if __name__ == "__main__":
    for benchmark in (concordance, cox, hazard_ratios, accuracy):
        benchmark.main()

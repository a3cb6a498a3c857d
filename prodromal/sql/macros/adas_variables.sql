-- The 13 items of the ADAS-Cog, as variables.
create macro adas_variables() as (
    [
        'adas_word_recall', 'adas_commands', 'adas_construction', 'adas_delayed_recall',
        'adas_naming', 'adas_ideational_praxis', 'adas_orientation', 'adas_word_recognition',
        'adas_instructions', 'adas_comprehension', 'adas_word_finding', 'adas_spoken_language',
        'adas_cancellation'
    ]
);

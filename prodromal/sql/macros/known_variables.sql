-- The list `wanted`, if the release has each of its variables. A mistyped one is an error, not an
-- empty result.
create macro known_variables(wanted) as (
    select
        case
            when count(*) = 0 then wanted
            else error(
                'This release has no variable ' || string_agg(asked.name, ' or ')
                || '. The table variables lists those that it has.'
            )
        end
    from unnest(wanted::varchar[]) as asked (name)
    where asked.name not in (select variables.variable from variables)
);

# It replaces nothing, so the items of an earlier download stay. Its totals come first.
extends: adas
title: ADAS-Cog, totals only (late 2025)
find_in: null
instrument: adas_totals
since: 2025
rank: 0
replaces: []
without: [adas_*]

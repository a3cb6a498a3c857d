extends: adas
title: ADAS-Cog, ADNIGO to ADNI3 (to April 2025)
find_in: null
names: [ADAS_ADNIGO23, ADAS_ADNIGO2]
since: 2010
replaces: [adas, adas_totals]

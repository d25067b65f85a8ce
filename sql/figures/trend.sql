select * from side_effect_trend

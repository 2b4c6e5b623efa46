both: inner
over: inner-default
inner_default: 1

/* The floor for a tracer of switches and wake-ups. */
RAW_TRACEPOINT_PROBE(sched_switch)
{
	return 0;
}

RAW_TRACEPOINT_PROBE(sched_waking)
{
	return 0;
}

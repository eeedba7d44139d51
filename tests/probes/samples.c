/* Counts its runs. */
BPF_ARRAY(runs, u64, 1);

int count(void *ctx)
{
	runs.atomic_increment(0);
	return 1;
}

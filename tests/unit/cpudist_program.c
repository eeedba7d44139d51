#define PROGRAM "cpudist.c"
#define MEASURE measure
#define SPLIT split
#define BY_REASON 0
#define INCLUDE_IDLE 0
#define LOG2_UNIT_NS 0
#define CPUS ANY

static int measure, split;

#include "scheduler_model.h"

static struct sum run(struct model *model, enum measure chosen)
{
	struct sum sum = {};

	measure = (int)chosen;
	model_run(model, sync_cpu);
	for (kernel.cpu = 0; kernel.cpu < MODEL_CPUS; kernel.cpu++) {
		const struct cpu_histogram *histogram = histograms.lookup(&(int){ 0 });

		sum.total_ns += histogram->total_ns;
		for (size_t slot = 0; slot < SLOT_COUNT; slot++)
			sum.count += histogram->counts[slot];
	}
	return sum;
}

TEST(the_time_on_a_cpu_is_the_truth_under_every_odd_order)
{
	struct model model = { measure_on_cpu, .seed = 9 };
	struct sum found = run(&model, MEASURE_ON_CPU);

	assert_sum_equal(found, model.on_cpu);
}

TEST(so_is_the_time_off_it)
{
	struct model model = { measure_off_cpu, .seed = 10 };
	struct sum found = run(&model, MEASURE_OFF_CPU);

	assert_sum_equal(found, model.off_cpu);
}

TEST(so_is_the_wait_in_a_run_queue)
{
	struct model model = { measure_off_cpu, on_waking, .seed = 11 };
	struct sum found = run(&model, MEASURE_RUN_QUEUE);

	assert_sum_equal(found, model.run_queue);
}

TEST(an_unfinished_interval_takes_no_time_from_one_whose_end_was_not_reported)
{
	struct model model = { measure_on_cpu, .seed = 12 };

	measure = MEASURE_ON_CPU;
	model_begin(&model, sync_cpu);
	model_switch(&model, &model.threads[0], false, false);
	kernel.current = &model.threads[1].task;
	model_fire(&model, sync_cpu, 1, 0, 0);

	uint64_t found_ns = kernel.now_ns;
	model_fire(&model, sync_cpu, 2, 0, 0);
	assert_int_equal(get_cpu_state()->running_since_ns, found_ns);
	model_fire(&model, measure_on_cpu, 0, (uintptr_t)kernel.current, (uintptr_t)&model.idle);
	assert_int_equal(total_losses(), 1);
}

static void add_to_owner(const struct aggregation_key *key, const struct aggregation_value *sums,
			 void *counts_by_start)
{
	assert_int_equal(key->identity.ids.pid, 1);
	((uint64_t *)counts_by_start)[key->identity.start_ns] += sums->count;
}

TEST(tasks_that_reuse_an_id_and_an_address_are_kept_apart)
{
	struct model model = { measure_on_cpu, .seed = 13 };
	uint64_t counts_by_start[3] = {};

	measure = MEASURE_ON_CPU;
	split = SPLIT_PROCESS;
	model_begin(&model, sync_cpu);
	for (uint64_t start = 0; start < countof(counts_by_start); start++) {
		model.threads[0].task.start_time = start;
		kernel.now_ns += IDENTITY_LIFETIME_NS;
		for (uint64_t i = 0; i < 1000 * (start + 1); i++) {
			model_switch(&model, &model.threads[0], false, false);
			model_switch(&model, &model.threads[0], true, true);
		}
	}
	split = SPLIT_NONE;
	visit_sums(add_to_owner, counts_by_start);
	assert_memory_equal(counts_by_start, ((uint64_t[]){ 1000, 2000, 3000 }),
			    sizeof(counts_by_start));
}

TEST(a_new_task_overwrites_the_selection_of_its_id)
{
	struct task_struct child = { .pid = 70, .tgid = 70 };
	struct model model = { .seed = 14 };

	model_begin(&model, sync_cpu);
	for (uint64_t id = 69; id <= 71; id++) {
		model_fire(&model, list_process, id, 0, 0);
		model_fire(&model, list_process, id, 0, 0);
	}
	model_fire(&model, on_new_task, (uintptr_t)&child, 0, 0);
	assert_int_equal(*find_id_word(LISTED_PROCESSES, 70), 1 << 5 | 1 << 7);

	/* The ID is freed with its task, unless another task has taken it since the exit. */
	for (int is_reused = 0; is_reused < 2; is_reused++) {
		kernel.current = &child;
		model_fire(&model, mark_exit, 0, 0, 0);
		if (is_reused)
			model_fire(&model, on_new_task, (uintptr_t)&child, 0, 0);
		model_fire(&model, list_process, 70, 0, 0);
		model_fire(&model, unlist_process, (uintptr_t)&child, 0, 0);
		assert_int_equal(get_id_bit(LISTED_PROCESSES, 70), is_reused);
	}
}

RUN_TESTS(CASE(tasks_that_reuse_an_id_and_an_address_are_kept_apart),
	  CASE(a_new_task_overwrites_the_selection_of_its_id),
	  CASE(the_time_on_a_cpu_is_the_truth_under_every_odd_order), CASE(so_is_the_time_off_it),
	  CASE(so_is_the_wait_in_a_run_queue),
	  CASE(an_unfinished_interval_takes_no_time_from_one_whose_end_was_not_reported))

#define PROGRAM "migcost.c"
#define FROM ANY
#define TO ANY
#define TIME_RESUME 0

#include "scheduler_model.h"

static void add_migrations(const struct aggregation_key *key, const struct aggregation_value *sums,
			   void *context)
{
	struct sum *migrations = context;

	assert_int_equal(key->from == key->to, key->kind == KIND_STAYED);
	assert_int_equal(sums->phases.leave_ns + sums->phases.arrive_ns, sums->total_ns);
	migrations->count += key->from != key->to ? sums->count : 0;
	migrations->total_ns += key->from != key->to ? sums->total_ns : 0;
}

TEST(each_move_is_counted_with_its_cost_under_every_odd_order)
{
	struct model model = { on_switch, on_waking, on_migrate, .seed = 8 };
	struct sum migrations = {};
	uint64_t other_move_count = 0;

	model_run(&model, sync_cpu);
	visit_sums(add_migrations, &migrations);
	assert_sum_equal(migrations, model.moves);

	for (kernel.cpu = 0; kernel.cpu < MODEL_CPUS; kernel.cpu++)
		other_move_count += *(uint64_t *)untimed_moves.lookup(&(int){ 0 });
	for (size_t i = 0; i < MODEL_THREADS; i++)
		other_move_count += find_entry((struct task){ &model.threads[i].task })->move_count;
	assert_int_equal(migrations.count + other_move_count, model.migrate_event_count);
}

TEST(a_wake_up_before_the_switch_out_explains_only_one_sleep)
{
	struct model model = { on_switch, on_waking, on_migrate, .seed = 9 };
	struct model_thread *thread = &model.threads[0];

	model_begin(&model, sync_cpu);
	model_switch(&model, thread, false, false);
	model_begin_wakeup(&model, thread);
	for (uint64_t sleep = 0; sleep < 3; sleep++) {
		model_switch(&model, thread, true, false);
		model_migrate(&model, &thread->task);
		model_switch(&model, thread, false, false);
		assert_int_equal(total_losses(), sleep);
	}
}

RUN_TESTS(CASE(each_move_is_counted_with_its_cost_under_every_odd_order),
	  CASE(a_wake_up_before_the_switch_out_explains_only_one_sleep))

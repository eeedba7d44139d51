/* Threads that give a program's probes their events in every order that kernels do. */
#pragma once

#include "dialect.h"

#define MODEL_THREADS 3
#define MODEL_CPUS (2 * MODEL_THREADS)

typedef int model_probe(struct bpf_raw_tracepoint_args *context);

struct sum {
	uint64_t count, total_ns;
};

struct model {
	/* All but the first may be NULL. */
	model_probe *on_switch, *on_waking, *on_migrate;
	uint64_t seed;
	struct task_struct idle;
	/* Each has two CPUs of its own. */
	struct model_thread {
		struct task_struct task;
		enum {
			SLEEPS,
			WAITS,
			RUNS
		} phase;
		int last_cpu;
		uint64_t in_ns, out_ns, ready_ns;
	} threads[MODEL_THREADS];
	/* What really happened. A move's time is from when the thread was ready. */
	struct sum on_cpu, off_cpu, run_queue, moves;
	uint64_t migrate_event_count;
};

static inline void model_fire(struct model *model, model_probe *probe, uint64_t first,
			      uint64_t second, uint64_t third)
{
	kernel.now_ns += 1 + random_below(&model->seed, 3000);
	if (probe)
		probe(&(struct bpf_raw_tracepoint_args){ { first, second, third } });
}

static inline void model_add(struct sum *sum, uint64_t since_ns)
{
	sum->count += since_ns != 0;
	sum->total_ns += since_ns ? kernel.now_ns - since_ns : 0;
}

static inline void model_switch(struct model *model, struct model_thread *thread, bool leaves,
				bool preempts)
{
	kernel.cpu = (uint32_t)thread->task.wake_cpu;
	kernel.current = leaves ? &thread->task : &model->idle;
	model_fire(model, model->on_switch, preempts, (uintptr_t)kernel.current,
		   (uintptr_t)(leaves ? &model->idle : &thread->task));
	if (leaves) {
		model_add(&model->on_cpu, thread->in_ns);
		thread->phase = preempts || !thread->task.__state ? WAITS : SLEEPS;
		thread->out_ns = thread->ready_ns = kernel.now_ns;
		thread->last_cpu = thread->task.wake_cpu;
		return;
	}
	model_add(&model->off_cpu, thread->out_ns);
	model_add(&model->run_queue, thread->ready_ns);
	if (thread->last_cpu != thread->task.wake_cpu)
		model_add(&model->moves, thread->ready_ns);
	thread->phase = RUNS;
	thread->in_ns = kernel.now_ns;
}

static inline void model_migrate(struct model *model, struct task_struct *task)
{
	model_fire(model, model->on_migrate, (uintptr_t)task, (uint64_t)task->wake_cpu ^ 1, 0);
	task->wake_cpu ^= 1;
	model->migrate_event_count++;
}

static inline void model_begin_wakeup(struct model *model, struct model_thread *thread)
{
	model_fire(model, model->on_waking, (uintptr_t)&thread->task, 0, 0);
	if (thread->phase == SLEEPS)
		thread->ready_ns = kernel.now_ns;
}

static inline void model_end_wakeup(struct model *model, struct model_thread *thread)
{
	thread->task.__state = STATE_WAKING;
	while (thread->phase == SLEEPS && random_below(&model->seed, 3) == 0)
		model_migrate(model, &thread->task);
	thread->task.__state = 0;
	model_fire(model, nullptr, 0, 0, 0);
	if (thread->phase == SLEEPS)
		thread->phase = WAITS;
}

static inline void model_step(struct model *model, struct model_thread *thread)
{
	uint64_t choice = random_below(&model->seed, 6);
	struct task_struct *task = &thread->task;

	if (thread->phase == RUNS)
		task->__state = random_below(&model->seed, 3) ? STATE_INTERRUPTIBLE : 0;
	if (thread->phase != RUNS && thread->out_ns && choice == 0) {
		/* Also before the wake-up, and perhaps back to where it was. */
		model_migrate(model, task);
	} else if (thread->phase == SLEEPS || (task->__state && choice == 1)) {
		/* Also of a thread that is on its CPU, or was preempted on its way to sleep. */
		model_begin_wakeup(model, thread);
		model_end_wakeup(model, thread);
	} else if (thread->phase == RUNS && task->__state && choice == 2) {
		/* The wake-up begins just before the switch-out. */
		model_begin_wakeup(model, thread);
		task->__state = random_below(&model->seed, 2) ? STATE_WAKING : STATE_INTERRUPTIBLE;
		model_switch(model, thread, true, false);
		model_end_wakeup(model, thread);
	} else {
		/* A sleep that a signal cuts short has state 0 by now, and no wake-up. */
		model_switch(model, thread, thread->phase == RUNS, choice == 3);
	}
}

/* The threads are asleep at first. */
static inline void model_begin(struct model *model, model_probe *sync)
{
	HASHED_FREE(map_entries);
	kernel.now_ns = 1;
	kernel.current = &model->idle;
	for (kernel.cpu = 0; kernel.cpu < MODEL_CPUS; kernel.cpu++)
		model_fire(model, sync, 0, 0, 0);
	for (int i = 0; i < MODEL_THREADS; i++)
		model->threads[i] = (struct model_thread){
			{ STATE_INTERRUPTIBLE, i + 1, i + 1, 2 * i, "thread", { { ~0UL } } },
			.last_cpu = 2 * i
		};
}

/* The maps are as the program has left them. */
static inline void model_run(struct model *model, model_probe *sync)
{
	model_begin(model, sync);
	for (int step = 0; step < 30000; step++)
		model_step(model, &model->threads[random_below(&model->seed, MODEL_THREADS)]);
}

#define assert_sum_equal(found, truth)                                \
	do {                                                          \
		assert_true((truth).count > 1000);                    \
		assert_int_equal((found).count, (truth).count);       \
		assert_int_equal((found).total_ns, (truth).total_ns); \
		assert_int_equal(total_losses(), 0);                  \
	} while (0)

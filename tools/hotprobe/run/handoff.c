#include "handoff.h"

#include <sched.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include <bpf/bpf.h>

#include "system/cpus.h"

struct handoff {
	int map;
	/* The map's one value, by CPU. A map system call would make the kernel skip programs. */
	_Atomic uint8_t *generations;
	uint8_t next_generation;
};

struct handoff *handoff_new(void)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_MMAPABLE);
	int map = bpf_map_create(BPF_MAP_TYPE_ARRAY, "generations", sizeof(int), cpus_array_size(),
				 1, &options);
	void *generations = map < 0 ? MAP_FAILED
				    : mmap(nullptr, cpus_array_size(), PROT_READ | PROT_WRITE,
					   MAP_SHARED, map, 0);

	if (generations == MAP_FAILED) {
		error_set_errno("cannot create the map 'generations'");
		close_indirect(&map);
		return nullptr;
	}

	struct handoff *handoff = NEW(struct handoff);
	*handoff = (struct handoff){ map, generations, 1 };
	return handoff;
}

void handoff_free(struct handoff *handoff)
{
	if (!handoff)
		return;
	munmap((void *)handoff->generations, cpus_array_size());
	close_indirect(&handoff->map);
	free(handoff);
}

void handoff_emit_check(const struct handoff *handoff, int32_t result, instructions *code)
{
	const struct bpf_insn check[] = {
		{ BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_6, BPF_REG_1 },
		{ BPF_JMP | BPF_CALL, .imm = BPF_FUNC_get_smp_processor_id },
		{ BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_1, BPF_REG_6 },
		{ BPF_JMP | BPF_JGE | BPF_K, BPF_REG_0, .off = 5,
		  .imm = (int32_t)cpus_array_size() },
		{ WIDE_LOAD, BPF_REG_2, BPF_PSEUDO_MAP_VALUE, .imm = handoff->map },
		{},
		{ BPF_ALU64 | BPF_X /* BPF_ADD is 0 */, BPF_REG_2, BPF_REG_0 },
		{ BPF_LDX | BPF_B | BPF_MEM, BPF_REG_0, BPF_REG_2 },
		{ BPF_JMP | BPF_JEQ | BPF_K, BPF_REG_0, .off = 2, .imm = handoff->next_generation },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0, .imm = result },
		{ BPF_JMP | BPF_EXIT },
	};

	for (size_t i = 0; i < countof(check); i++)
		APPEND(*code, check[i]);
}

/*
 * The kernel runs an event's programs one after the other, with preemption disabled. So while this
 * thread runs on a CPU, that CPU is not between the old program and the new one.
 */
void handoff_advance(struct handoff *handoff)
{
	struct cpus allowed;
	bool can_migrate = sched_getaffinity(0, sizeof(allowed), (cpu_set_t *)&allowed) == 0;

	FOR_EACH_CPU (cpu, cpus_possible()) {
		struct cpus target = {};

		cpus_add(&target, cpu);
		/* It fails for a CPU that is offline, or outside the command's cpuset. */
		if (can_migrate)
			sched_setaffinity(0, sizeof(target), (cpu_set_t *)&target);
		handoff->generations[cpu] = handoff->next_generation;
	}
	if (can_migrate)
		sched_setaffinity(0, sizeof(allowed), (cpu_set_t *)&allowed);
	handoff->next_generation++;
}

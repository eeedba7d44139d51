/* Stands in for the kernel's header, with the fields that the programs read. */
#pragma once

struct pid {
	unsigned level;
	struct {
		int nr;
		void *ns;
	} numbers[1];
};

struct task_struct {
	unsigned __state;
	int pid, tgid, wake_cpu;
	char comm[16];
	struct {
		unsigned long bits[1];
	} cpus_mask;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	unsigned long start_time;
};

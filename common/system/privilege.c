#include "system/privilege.h"

#include <linux/capability.h>
#include <sched.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"

static bool has_capability(unsigned capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};

	return syscall(SYS_capget, &header, sets) == 0 &&
	       (sets[CAP_TO_INDEX(capability)].effective >> (capability % 32) & 1);
}

bool privilege_check_capabilities(void)
{
	if (!has_capability(CAP_SYS_ADMIN) &&
	    !(has_capability(CAP_BPF) && has_capability(CAP_PERFMON)))
		return fail(
			"tracing needs privilege: run as root, or with CAP_BPF and CAP_PERFMON");
	return true;
}

bool privilege_check_lockdown(void)
{
	AUTO_FREE char *lockdown = file_read_text("/sys/kernel/security/lockdown");

	if (lockdown && strstr(lockdown, "[confidentiality]"))
		return fail("kernel lockdown is set to 'confidentiality', which forbids tracing; "
			    "boot with lockdown=integrity");
	return true;
}

void privilege_raise_limits(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
	setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ RLIM_INFINITY, RLIM_INFINITY });
}

void privilege_raise_priority(void)
{
	if (sched_getscheduler(0) == SCHED_OTHER && getpriority(PRIO_PROCESS, 0) == 0 &&
	    sched_setscheduler(0, SCHED_OTHER | SCHED_RESET_ON_FORK, &(struct sched_param){}) == 0)
		setpriority(PRIO_PROCESS, 0, PRIO_MIN);
}

#include "system/hotplug.h"

#include <errno.h>
#include <linux/netlink.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/parse.h"
#include "base/text.h"

constexpr int KERNEL_EVENTS_GROUP = 1;

[[nodiscard]] static int open_uevents(void)
{
	struct sockaddr_nl address = { .nl_family = AF_NETLINK, .nl_groups = KERNEL_EVENTS_GROUP };
	int descriptor = socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC,
				NETLINK_KOBJECT_UEVENT);

	if (descriptor >= 0 && bind(descriptor, (struct sockaddr *)&address, sizeof(address)) == 0)
		return descriptor;
	error_set_errno("cannot listen for CPUs that come online");
	close_indirect(&descriptor);
	return -1;
}

/*
 * A suspend takes every CPU but the first offline and back, with no "online" uevent. The resume
 * adds the time asleep to the wall clock, which cancels this timer. Tasks are thawed only after the
 * CPUs are back.
 */
[[nodiscard]] static int open_resume_timer(void)
{
	struct itimerspec never = { .it_value.tv_sec = INT64_MAX };
	int descriptor = timerfd_create(CLOCK_REALTIME, TFD_NONBLOCK | TFD_CLOEXEC);

	if (descriptor >= 0 &&
	    timerfd_settime(descriptor, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &never,
			    nullptr) == 0)
		return descriptor;
	error_set_errno("cannot create the timer that detects a resume");
	close_indirect(&descriptor);
	return -1;
}

bool hotplug_open(struct hotplug *hotplug)
{
	hotplug->uevents = open_uevents();
	hotplug->resume_timer = hotplug->uevents < 0 ? -1 : open_resume_timer();
	if (hotplug->resume_timer < 0)
		close_indirect(&hotplug->uevents);
	return hotplug->resume_timer >= 0;
}

void hotplug_close(const struct hotplug *hotplug)
{
	close_indirect(&hotplug->uevents);
	close_indirect(&hotplug->resume_timer);
}

/*
 * A suspend that is aborted before any time asleep does not cancel the timer. x86 still announces
 * the machine-check device of each CPU that returns.
 */
[[nodiscard]] static bool parse_cpu(const char *uevent, uint64_t *cpu)
{
	const char *number =
		text_after(uevent, "online@/devices/system/cpu/cpu")
			?: text_after(uevent, "add@/devices/system/machinecheck/machinecheck");

	return number && parse_integer(number, 0, CPUS_LIMIT - 1, cpu);
}

struct cpus hotplug_read(const struct hotplug *hotplug)
{
	struct cpus cpus = {};
	char uevent[128] = "";
	uint64_t cpu, expiration_count;
	ssize_t size;

	while ((size = recv(hotplug->uevents, uevent, sizeof(uevent) - 1, 0)) > 0 ||
	       (size < 0 && errno == ENOBUFS)) {
		/* ENOBUFS: uevents were lost. */
		if (size < 0)
			cpus = *cpus_possible();
		else if (parse_cpu(uevent, &cpu))
			cpus_add(&cpus, (int)cpu);
	}
	/* The timer stays armed for the next step. */
	if (read(hotplug->resume_timer, &expiration_count, sizeof(expiration_count)) < 0 &&
	    errno == ECANCELED)
		cpus = *cpus_possible();
	return cpus;
}

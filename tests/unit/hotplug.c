#include "testing.h"

#include <sys/socket.h>

#include "system/hotplug.h"

TEST(a_cpu_is_announced_as_online_or_by_its_machine_check_device)
{
	static const char *const uevents[] = {
		"online@/devices/system/cpu/cpu12",
		"offline@/devices/system/cpu/cpu2",
		"online@/devices/system/memory/memory4",
		"remove@/devices/system/machinecheck/machinecheck5",
		"add@/devices/system/machinecheck/machinecheck3",
	};
	int sockets[2];

	assert_int_equal(socketpair(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0, sockets), 0);
	for (size_t i = 0; i < countof(uevents); i++)
		assert_true(send(sockets[1], uevents[i], strlen(uevents[i]) + 1, 0) > 0);

	struct cpus cpus = hotplug_read(&(struct hotplug){ sockets[0], -1 });
	AUTO_FREE char *list = cpus_format(&cpus);
	assert_string_equal(list, "3,12");
	close_indirect(&sockets[0]);
	close_indirect(&sockets[1]);
}

RUN_TESTS(CASE(a_cpu_is_announced_as_online_or_by_its_machine_check_device))

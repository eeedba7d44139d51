#include "attach/misses.h"

#include <bpf/bpf.h>

#include "attach/call_filter.h"

/* struct bpf_link_info of Linux 6.7, which is newer than the system's headers. */
struct link_info {
	uint32_t type, id, program_id;
	union {
		struct {
			uint64_t addresses;
			uint32_t count, flags;
			uint64_t missed_count;
		} kprobe_multi;
		struct {
			uint32_t type, padding;
			uint64_t name;
			uint32_t name_length, offset;
			uint64_t address, missed_count;
		} kprobe;
	};
};

[[nodiscard]] static bool read_link(const struct kprobe_link *link, uint64_t *missed_count)
{
	struct link_info info = {};
	uint32_t size = sizeof(info);

	/* An older kernel's struct is shorter. */
	if (link->descriptor < 0 || bpf_obj_get_info_by_fd(link->descriptor, &info, &size) != 0 ||
	    size < sizeof(info))
		return false;
	*missed_count = info.type == BPF_LINK_TYPE_KPROBE_MULTI ? info.kprobe_multi.missed_count
								: info.kprobe.missed_count;
	return true;
}

bool misses_are_reported(const struct kprobe_link *link)
{
	return read_link(link, &(uint64_t){});
}

bool misses_read(const struct attach_context *context, struct misses *misses)
{
	uint64_t count;

	*misses = (struct misses){};
	FOR_EACH (program, context->programs) {
		struct bpf_prog_info info = {};

		if (bpf_obj_get_info_by_fd(*program, &info, &(uint32_t){ sizeof(info) }) != 0)
			return fail_errno("cannot read the statistics of a BPF program");
		misses->skipped_count += info.recursion_misses;
	}
	FOR_EACH (link, context->kprobe_links) {
		if (read_link(link, &count))
			*(link->on_return ? &misses->missed_return_count
					  : &misses->skipped_count) += count;
	}
	return !context->call_filter ||
	       call_filter_count_missed(context->call_filter, &misses->missed_return_count);
}

#include "probe/minimal_btf.h"

#include <errno.h>

#include <bpf/bpf.h>
#include <bpf/btf.h>

#include "base/memory.h"

int minimal_btf_load(uint32_t value_size)
{
	struct btf *btf = must(btf__new_empty());
	uint32_t size;

	btf__add_int(btf, "int", sizeof(int), BTF_INT_SIGNED);
	btf__add_int(btf, "char", 1, 0);
	btf__add_array(btf, MINIMAL_BTF_INT, MINIMAL_BTF_BYTE, value_size);
	btf__add_func_proto(btf, MINIMAL_BTF_INT);
	btf__add_func(btf, "subprogram", BTF_FUNC_STATIC, MINIMAL_BTF_PROTOTYPE);

	const void *bytes = must((void *)btf__raw_data(btf, &size));
	int descriptor = bpf_btf_load(bytes, size, nullptr);
	btf__free(btf);
	if (descriptor < 0)
		errno = -descriptor;
	return MAX(descriptor, -1);
}

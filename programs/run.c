/*
 * What `hotprobe run` puts before a program. Its names have a prefix, to keep out of the user's
 * way. The command defines the HOTPROBE_ constants.
 *
 * libbcc rewrites map methods and kernel pointers in one pass, and compiles the result in another.
 * It does not rewrite a macro's arguments, so calls are intercepted only in HOTPROBE_LAST_PASS.
 */
#line 1 "/virtual/hotprobe.h"

/* A field of one of these types is printed as what it stands for. */
typedef int kstack_t, ustack_t;
typedef u64 ksym_t, usym_t;

#define HOTPROBE_PASTE(prefix, suffix) prefix##suffix
#define HOTPROBE_DECLARE(number, key_value, text)       \
	static const struct {                           \
		u64 key;                                \
		char strings[sizeof(text)];             \
	} HOTPROBE_PASTE(hotprobe_declaration_, number) \
		__attribute__((section("hotprobe_declarations"), used)) = { key_value, text }

#define HOTPROBE_SCALE(map, scale) HOTPROBE_DECLARE(__COUNTER__, 0, "scale\0" #map "\0" #scale)
#define HOTPROBE_ROLE(map, role) HOTPROBE_DECLARE(__COUNTER__, 0, "role\0" #map "\0" #role)
#define HOTPROBE_ENTRY(map, key, target) \
	HOTPROBE_DECLARE(__COUNTER__, key, "entry\0" #map "\0" #target)

/* The compile helper resolves these; see tools/compile/markers.h. */
#define HOTPROBE_BUILTIN(type, name, ...) type name(__VA_ARGS__) asm(#name) __attribute__((nomerge))
HOTPROBE_BUILTIN(u64, hotprobe_query_event, void *map, const void *example, u64 size);
HOTPROBE_BUILTIN(u64, hotprobe_query_format, const char *format, u64 value_count);
HOTPROBE_BUILTIN(u64, hotprobe_query_load, u64 value);
/* Passing the address of `user` keeps the optimizer from changing its parameters. */
HOTPROBE_BUILTIN(u32, hotprobe_query_lru, void *map, void *user);
HOTPROBE_BUILTIN(void *, hotprobe_mark_base, const void *pointer);
HOTPROBE_BUILTIN(u32, hotprobe_mark_log2, u32 slot) __attribute__((const));
HOTPROBE_BUILTIN(u32, hotprobe_mark_log2l, u32 slot) __attribute__((const));
HOTPROBE_BUILTIN(void *, hotprobe_mark_lookup, void *entry) __attribute__((const));
HOTPROBE_BUILTIN(void *, hotprobe_mark_reservation, void *record, u64 event_number);
HOTPROBE_BUILTIN(void *, hotprobe_mark_submission, void *record, const void *example);

/* libbcc reads kernel memory by address, and a bit-field has none. */
#define HOTPROBE_READ_BITFIELD(pointer, member)                                            \
	({                                                                                 \
		typeof(pointer) hotprobe_base = (pointer);                                 \
		u64 hotprobe_words[4] = {};                                                \
		u64 hotprobe_load = hotprobe_query_load(                                   \
			((typeof(pointer))hotprobe_mark_base(hotprobe_base))->member);     \
		bpf_probe_read_kernel(hotprobe_words, hotprobe_load >> 32,                 \
				      (char *)hotprobe_base + (u32)hotprobe_load);         \
		+((typeof(pointer))((char *)hotprobe_words - (u32)hotprobe_load))->member; \
	})

BPF_ARRAY(hotprobe_losses, u64, HOTPROBE_LOSS_CAUSES);
/* For each map, how many entries the program has inserted and deleted. The command sizes it. */
BPF_ARRAY(hotprobe_lru_counts, u64, 2);
/* bpf_trace_printk() goes here, because the kernel's trace pipe is shared by the whole machine. */
BPF_RINGBUF_OUTPUT(hotprobe_prints, 1);

static void hotprobe_count_loss(int cause)
{
	u64 *total = hotprobe_losses.lookup(&cause);

	if (total)
		lock_xadd(total, 1);
}

static void hotprobe_count_lru(u32 lru_number, int is_deletion)
{
	int index = 2 * (lru_number - 1) + is_deletion;
	u64 *total = hotprobe_lru_counts.lookup(&index);

	if (total)
		lock_xadd(total, 1);
}

#ifdef HOTPROBE_LAST_PASS
#define HOTPROBE_INLINE static __attribute__((__always_inline__))
/* A hotprobe_late_ function stays one call until the compile helper has analysed the program. */
#define HOTPROBE_LATE static __attribute__((__noinline__, __nomerge__))

/* The command reads on a timer, so only the record that makes a buffer a quarter full wakes it. */
HOTPROBE_INLINE u64 hotprobe_get_wakeup_flag(void *ring, u64 size)
{
	u64 past_quarter = bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA) -
			   bpf_ringbuf_query(ring, BPF_RB_RING_SIZE) / 4;

	return past_quarter < size + 16 ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP;
}

HOTPROBE_LATE void *hotprobe_late_reserve(void *ring, u64 size)
{
	/* The submit does not name its buffer, so an empty record does the waking. */
	if (hotprobe_get_wakeup_flag(ring, size) == BPF_RB_FORCE_WAKEUP) {
		void *wakeup = bpf_ringbuf_reserve(ring, 1, 0);

		if (wakeup)
			bpf_ringbuf_discard(wakeup, BPF_RB_FORCE_WAKEUP);
	}

	void *record = bpf_ringbuf_reserve(ring, size, 0);
	if (!record)
		hotprobe_count_loss(HOTPROBE_LOSS_BUFFER_FULL);
	return record;
}

#define bpf_ringbuf_reserve(ring, size, flags) hotprobe_late_reserve(ring, size)
#endif

static void *hotprobe_reserve_print(u64 size)
{
	return hotprobe_prints.ringbuf_reserve(size);
}

#ifndef HOTPROBE_LAST_PASS
/* libbcc would rewrite a call of its own declaration. */
HOTPROBE_BUILTIN(int, hotprobe_printk, const char *format, ...);
#define bpf_trace_printk hotprobe_printk
#else

/* The kernel counts no failed insert or output. libbcc turns map calls into the macros below. */
HOTPROBE_LATE int hotprobe_late_update(void *map, void *key, void *value, u64 flags, u32 lru_number)
{
	bool counts_insertion = lru_number && flags != BPF_EXIST;
	int result = bpf_map_update_elem(map, key, value, counts_insertion ? BPF_NOEXIST : flags);

	if (counts_insertion && result == 0)
		hotprobe_count_lru(lru_number, 0);
	else if (counts_insertion && flags == BPF_ANY)
		result = bpf_map_update_elem(map, key, value, BPF_ANY);
	if (result == -7 /* E2BIG */ || result == -12 /* ENOMEM */ || result == -28 /* ENOSPC */)
		hotprobe_count_loss(HOTPROBE_LOSS_TABLE_FULL);
	return result;
}

HOTPROBE_LATE int hotprobe_late_delete(void *map, void *key, u32 lru_number)
{
	int result = bpf_map_delete_elem(map, key);

	if (lru_number && result == 0)
		hotprobe_count_lru(lru_number, 1);
	return result;
}

HOTPROBE_LATE void *hotprobe_late_find_counter(void *map, void *key, void *zero, u32 lru_number)
{
	void *counter = bpf_map_lookup_elem(map, key);

	if (counter)
		return counter;
	hotprobe_late_update(map, key, zero, BPF_NOEXIST, lru_number);
	return bpf_map_lookup_elem(map, key);
}

HOTPROBE_INLINE int hotprobe_update(void *map, void *key, void *value, u64 flags)
{
	return hotprobe_late_update(map, key, value, flags,
				    hotprobe_query_lru(map, hotprobe_late_update));
}

HOTPROBE_INLINE int hotprobe_delete(void *map, void *key)
{
	return hotprobe_late_delete(map, key, hotprobe_query_lru(map, hotprobe_late_delete));
}

HOTPROBE_INLINE void *hotprobe_find_counter(void *map, void *key, void *zero)
{
	return hotprobe_late_find_counter(map, key, zero,
					  hotprobe_query_lru(map, hotprobe_late_find_counter));
}

/*
 * libbcc's increment() drops a count without a trace: a new key of any map but a plain hash, a slot
 * past an array's end, and one of two that come at once. The compile helper puts these two into the
 * code that libbcc generates for it, in which `_leaf` points to the counter.
 */
#define HOTPROBE_FIND_COUNTER(map, key) \
	hotprobe_find_counter((void *)(map), key, &(typeof(*_leaf)){ 0 })
/* The statement `HOTPROBE_ADD_TO_COUNTER = amount;` adds atomically, where BPF can. */
#define HOTPROBE_ADD_TO_COUNTER                                                          \
	for (typeof(*_leaf) hotprobe_amount, hotprobe_is_added = 0; !hotprobe_is_added;  \
	     hotprobe_is_added = 1, !_leaf ? (void)0                                     \
					   : __builtin_choose_expr(                      \
						     sizeof(*_leaf) >= 4,                \
						     lock_xadd(_leaf, hotprobe_amount),  \
						     (void)(*_leaf += hotprobe_amount))) \
	hotprobe_amount

HOTPROBE_INLINE int hotprobe_note_push(int result)
{
	if (result == -7 /* E2BIG */)
		hotprobe_count_loss(HOTPROBE_LOSS_TABLE_FULL);
	return result;
}

HOTPROBE_INLINE int hotprobe_note_stack(int result)
{
	if (result == -17 /* EEXIST: another stack has its bucket */ || result == -12)
		hotprobe_count_loss(HOTPROBE_LOSS_TABLE_FULL);
	return result;
}

HOTPROBE_INLINE int hotprobe_note_output(int result)
{
	if (result < 0)
		hotprobe_count_loss(HOTPROBE_LOSS_BUFFER_FULL);
	return result;
}

/* If `event_number` is not 0, a struct event_trailer follows the record, 8-byte aligned. */
HOTPROBE_INLINE void *hotprobe_reserve_record(void *ring, u64 capacity, u64 size, u64 event_number)
{
	u64 trailer_offset = (capacity + 7) & ~7ULL;
	char *record = hotprobe_late_reserve(ring, event_number ? trailer_offset + 8 : capacity);

	if (record && event_number)
		*(u64 *)(record + trailer_offset) = size << 32 | event_number;
	return record;
}

/* A reservation needs a constant size, so without `constant_size` it is the next of a few. */
HOTPROBE_LATE int hotprobe_late_output(void *ring, void *data, u64 size, u64 constant_size,
				       u64 event_number)
{
	u64 capacity = constant_size   ? constant_size
		       : size <= 64    ? 64
		       : size <= 256   ? 256
		       : size <= 1024  ? 1024
		       : size <= 4096  ? 4096
		       : size <= 16384 ? 16384
				       : 65528;

	/* The verifier needs this comparison, of the very register that is passed on. */
	asm volatile("" : "+r"(size));
	if (size > capacity)
		return hotprobe_note_output(-7);

	void *record = hotprobe_reserve_record(ring, capacity, size, event_number);
	if (!record)
		return -28;
	bpf_probe_read_kernel(record, size, data);
	bpf_ringbuf_submit(record, BPF_RB_NO_WAKEUP);
	return 0;
}

HOTPROBE_INLINE int hotprobe_output(void *context, bool is_ring, void *map, u64 flags, void *data,
				    u64 size, const void *example)
{
	u64 event_number = hotprobe_query_event(map, example, size);

	if (event_number)
		return hotprobe_late_output(map, data, size, __builtin_constant_p(size) ? size : 0,
					    event_number);
	return hotprobe_note_output(
		is_ring ? bpf_ringbuf_output(map, data, size, hotprobe_get_wakeup_flag(map, size))
			: bpf_perf_event_output(context, map, flags, data, size));
}

HOTPROBE_INLINE void *hotprobe_reserve(void *ring, u64 size)
{
	u64 event_number = hotprobe_query_event(ring, 0, size);

	return hotprobe_mark_reservation(hotprobe_reserve_record(ring, size, size, event_number),
					 event_number);
}

#define HOTPROBE_TARGET(data) \
	typeof(*__builtin_choose_expr(__builtin_classify_type(data) == 5, (data), (void *)0))
#define HOTPROBE_IS_UNTYPED(data) __builtin_types_compatible_p(HOTPROBE_TARGET(data), void)
/* A variable of the type that `data` points to, which puts that type into the BTF; or NULL. */
#define HOTPROBE_EXAMPLE(data)                                                             \
	({                                                                                 \
		static typeof(*__builtin_choose_expr(HOTPROBE_IS_UNTYPED(data), (char *)0, \
						     (data))) hotprobe_example;            \
		HOTPROBE_IS_UNTYPED(data) ? 0 : (const void *)&hotprobe_example;           \
	})

/* `format` has the format's index, above an enum print_kind in 4 bits for each argument. */
HOTPROBE_LATE int hotprobe_late_print(u64 format, u64 a, u64 b, u64 c, u64 d, u64 e, u64 f)
{
	u64 arguments[HOTPROBE_PRINT_ARGUMENTS] = { a, b, c, d, e, f };
	u64 size = sizeof(format) + sizeof(arguments);

#pragma unroll
	for (int i = 0; i < HOTPROBE_PRINT_ARGUMENTS; i++) {
		u64 kind = format >> 4 * i & 15;

		size += kind == 1 ? HOTPROBE_PRINT_STRING_SIZE : kind ? 16 : 0;
	}

	u64 *record = hotprobe_reserve_print(size);
	if (!record)
		return -1;

	char *copy = (char *)(record + 1 + HOTPROBE_PRINT_ARGUMENTS);
	record[0] = format >> 32;
#pragma unroll
	for (int i = 0; i < HOTPROBE_PRINT_ARGUMENTS; i++) {
		u64 kind = format >> 4 * i & 15;
		void *source = (void *)arguments[i];

		record[1 + i] = arguments[i];
		if (kind == 1) {
			if (bpf_probe_read_kernel_str(copy, HOTPROBE_PRINT_STRING_SIZE, source) < 0)
				bpf_probe_read_user_str(copy, HOTPROBE_PRINT_STRING_SIZE, source);
			copy += HOTPROBE_PRINT_STRING_SIZE;
		} else if (kind) {
			if (bpf_probe_read_kernel(copy, 2 * kind, source) < 0)
				bpf_probe_read_user(copy, 2 * kind, source);
			copy += 16;
		}
	}
	bpf_ringbuf_submit(record, BPF_RB_NO_WAKEUP);
	return 0;
}

#define HOTPROBE_PRINT(value_count, format, a, b, c, d, e, f, ...)                          \
	hotprobe_late_print(hotprobe_query_format(format, value_count), (u64)(a), (u64)(b), \
			    (u64)(c), (u64)(d), (u64)(e), (u64)(f))
#define bpf_trace_printk(...) \
	HOTPROBE_PRINT(___bpf_narg(__VA_ARGS__) - 1, __VA_ARGS__, 0, 0, 0, 0, 0, 0)

#define bpf_log2(...) hotprobe_mark_log2(bpf_log2(__VA_ARGS__))
#define bpf_log2l(...) hotprobe_mark_log2l(bpf_log2l(__VA_ARGS__))
#define bpf_map_lookup_elem(...) hotprobe_mark_lookup(bpf_map_lookup_elem(__VA_ARGS__))
#define bpf_map_update_elem(...) hotprobe_update(__VA_ARGS__)
#define bpf_map_update_elem_(map, ...) hotprobe_update((void *)(map), __VA_ARGS__)
#define bpf_map_delete_elem(...) hotprobe_delete(__VA_ARGS__)
#define bpf_map_push_elem(...) hotprobe_note_push(bpf_map_push_elem(__VA_ARGS__))
#define bcc_get_stackid(...) hotprobe_note_stack(bcc_get_stackid(__VA_ARGS__))
#define bpf_perf_event_output(context, map, flags, data, size) \
	hotprobe_output(context, false, map, flags, (void *)(data), size, HOTPROBE_EXAMPLE(data))
#define bpf_ringbuf_output(ring, data, size, flags) \
	hotprobe_output(0, true, ring, 0, (void *)(data), size, HOTPROBE_EXAMPLE(data))
#undef bpf_ringbuf_reserve
#define bpf_ringbuf_reserve(ring, size, flags) hotprobe_reserve(ring, size)
#define bpf_ringbuf_submit(record, flags)                                                        \
	bpf_ringbuf_submit(hotprobe_mark_submission((void *)(record), HOTPROBE_EXAMPLE(record)), \
			   BPF_RB_NO_WAKEUP)
#define bpf_ringbuf_discard(record, flags) bpf_ringbuf_discard(record, BPF_RB_NO_WAKEUP)
#endif

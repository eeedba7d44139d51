/*
 * Macros and inline functions of the kernel's headers, for a kernel that has only BTF. The compile
 * helper copies the entries that a program mentions and does not define itself. An entry starts a
 * line with "#define" or "static inline", and a function follows everything that it uses.
 *
 * Each value must be the same in every supported kernel, or be computed from BTF.
 * tests/corpus/constants.bats compares all of them with the headers of every test kernel.
 */

/* Integers */
#define BITS_PER_BYTE 8
#define BITS_PER_LONG (__SIZEOF_LONG__ * 8)
#define BIT(index) (1UL << (index))
#define BIT_ULL(index) (1ULL << (index))
#define DIV_ROUND_UP(dividend, divisor) (((dividend) + (divisor) - 1) / (divisor))
#define U8_MAX 0xff
#define U16_MAX 0xffff
#define U32_MAX 0xffffffffU
#define U64_MAX 0xffffffffffffffffULL
#define S32_MAX 0x7fffffff
#define S64_MAX 0x7fffffffffffffffLL
#define INT_MAX __INT_MAX__
#define INT_MIN (-__INT_MAX__ - 1)
#define UINT_MAX (~0U)
#define LONG_MAX __LONG_MAX__
#define ULONG_MAX (~0UL)
#define LLONG_MAX __LONG_LONG_MAX__
#define ULLONG_MAX (~0ULL)

/* Each operand is evaluated once. __COUNTER__ keeps the variables of nested calls apart. */
#define HOTPROBE_SELECT_NUMBERED(id, comparison, a, b)                    \
	({                                                                \
		__auto_type left_##id = (a);                              \
		__auto_type right_##id = (b);                             \
		left_##id comparison right_##id ? left_##id : right_##id; \
	})
#define HOTPROBE_SELECT_EXPANDED(id, comparison, a, b) \
	HOTPROBE_SELECT_NUMBERED(id, comparison, a, b)
#define HOTPROBE_SELECT(comparison, a, b)                             \
	__builtin_choose_expr(__builtin_constant_p((a)comparison(b)), \
			      (a)comparison(b) ? (a) : (b),           \
			      HOTPROBE_SELECT_EXPANDED(__COUNTER__, comparison, a, b))
#define min(a, b) HOTPROBE_SELECT(<, a, b)
#define max(a, b) HOTPROBE_SELECT(>, a, b)
#define min_t(type, a, b) min((type)(a), (type)(b))
#define max_t(type, a, b) max((type)(a), (type)(b))

static inline u64 div_u64(u64 dividend, u32 divisor)
{
	return dividend / divisor;
}

static inline u64 div64_u64(u64 dividend, u64 divisor)
{
	return dividend / divisor;
}

/* Byte order. The results are constant expressions if the arguments are. */
#define HOTPROBE_BIG_ENDIAN(bits, value) \
	((u##bits)(__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? (value) : __builtin_bswap##bits(value)))
#define be16_to_cpu(value) ((u16)HOTPROBE_BIG_ENDIAN(16, value))
#define be32_to_cpu(value) ((u32)HOTPROBE_BIG_ENDIAN(32, value))
#define be64_to_cpu(value) ((u64)HOTPROBE_BIG_ENDIAN(64, value))
#define cpu_to_be16(value) be16_to_cpu(value)
#define cpu_to_be32(value) be32_to_cpu(value)
#define cpu_to_be64(value) be64_to_cpu(value)
#define htons(value) be16_to_cpu(value)
#define ntohs(value) be16_to_cpu(value)
#define htonl(value) be32_to_cpu(value)
#define ntohl(value) be32_to_cpu(value)
#define __constant_htons(value) be16_to_cpu(value)
#define __constant_ntohs(value) be16_to_cpu(value)
#define __constant_htonl(value) be32_to_cpu(value)
#define __constant_ntohl(value) be32_to_cpu(value)

/* Errors in pointers */
#define MAX_ERRNO 4095
#define IS_ERR_VALUE(value) ((unsigned long)(value) >= (unsigned long)-MAX_ERRNO)
#define IS_ERR(pointer) IS_ERR_VALUE(pointer)
#define PTR_ERR(pointer) ((long)(pointer))
#define ERESTARTSYS 512
#define ERESTARTNOINTR 513
#define ERESTARTNOHAND 514
#define ERESTART_RESTARTBLOCK 516
#define ENOTSUPP 524

/* Time */
#define MSEC_PER_SEC 1000L
#define USEC_PER_MSEC 1000L
#define USEC_PER_SEC 1000000L
#define NSEC_PER_USEC 1000L
#define NSEC_PER_MSEC 1000000L
#define NSEC_PER_SEC 1000000000L

/* Tasks */
#define TASK_RUNNING 0x0
#define TASK_INTERRUPTIBLE 0x1
#define TASK_UNINTERRUPTIBLE 0x2
#define __TASK_STOPPED 0x4
#define __TASK_TRACED 0x8
#define EXIT_DEAD 0x10
#define EXIT_ZOMBIE 0x20
#define TASK_PARKED 0x40
#define TASK_DEAD 0x80
#define TASK_WAKEKILL 0x100
#define TASK_WAKING 0x200
#define TASK_NOLOAD 0x400
#define TASK_NEW 0x800
#define TASK_KILLABLE (TASK_UNINTERRUPTIBLE | TASK_WAKEKILL)
#define TASK_IDLE (TASK_UNINTERRUPTIBLE | TASK_NOLOAD)
#define TASK_NORMAL (TASK_INTERRUPTIBLE | TASK_UNINTERRUPTIBLE)
#define TASK_REPORT 0x7f
#define TASK_REPORT_IDLE 0x80
#define TASK_REPORT_MAX 0x100
#define PF_IDLE 0x2
#define PF_EXITING 0x4
#define PF_WQ_WORKER 0x20
#define PF_FORKNOEXEC 0x40
#define PF_MEMALLOC 0x800
#define PF_KSWAPD 0x20000
#define PF_KTHREAD 0x200000
#define MIN_NICE (-20)
#define MAX_NICE 19
#define MAX_RT_PRIO 100
#define DEFAULT_PRIO 120
#define MAX_PRIO 140
#define CAP_OPT_NONE 0x0
#define CAP_OPT_NOAUDIT 0x2UL
#define CAP_OPT_INSETID 0x4UL

/* Memory */
#define PAGE_MASK (~(PAGE_SIZE - 1))
/* x86-64 and arm64 keep every struct page in one array. */
#define folio_page(folio, index) ((struct page *)(folio) + (index))
#define VM_READ 0x1
#define VM_WRITE 0x2
#define VM_EXEC 0x4
#define VM_SHARED 0x8

/* Files */
#define READ 0
#define WRITE 1
#define MAY_EXEC 0x1
#define MAY_WRITE 0x2
#define MAY_READ 0x4
#define MAY_APPEND 0x8
#define FMODE_READ 0x1U
#define FMODE_WRITE 0x2U
#define FMODE_EXEC 0x20U
#define FMODE_CREATED 0x100000U
#define S_ISREG(mode) (((mode) & S_IFMT) == S_IFREG)
#define S_ISDIR(mode) (((mode) & S_IFMT) == S_IFDIR)
#define S_ISLNK(mode) (((mode) & S_IFMT) == S_IFLNK)
#define S_ISCHR(mode) (((mode) & S_IFMT) == S_IFCHR)
#define S_ISBLK(mode) (((mode) & S_IFMT) == S_IFBLK)
#define S_ISFIFO(mode) (((mode) & S_IFMT) == S_IFIFO)
#define S_ISSOCK(mode) (((mode) & S_IFMT) == S_IFSOCK)

/* Block devices */
#define MINORBITS 20
#define MINORMASK ((1U << MINORBITS) - 1)
#define MAJOR(device) ((unsigned int)((device) >> MINORBITS))
#define MINOR(device) ((unsigned int)((device) & MINORMASK))
#define MKDEV(major, minor) ((major) << MINORBITS | (minor))
#define SECTOR_SHIFT 9
#define SECTOR_SIZE 512
#define REQ_OP_MASK ((1U << REQ_OP_BITS) - 1)

static inline bool sg_is_chain(const struct scatterlist *entry)
{
	return entry->page_link & 1;
}

static inline bool sg_is_last(const struct scatterlist *entry)
{
	return entry->page_link & 2;
}

#define sg_chain_ptr(entry) ((struct scatterlist *)((entry)->page_link & ~3UL))

/* Sockets. The C library's headers have these as enumerators, which abi_constants.cmake omits. */
#define MSG_OOB 0x1
#define MSG_PEEK 0x2
#define MSG_TRUNC 0x20
#define MSG_DONTWAIT 0x40
#define MSG_WAITALL 0x100
#define MSG_ERRQUEUE 0x2000
#define MSG_NOSIGNAL 0x4000
#define MSG_MORE 0x8000
#define SCM_RIGHTS 1
#define SCM_CREDENTIALS 2

#define TCPHDR_FIN 0x01
#define TCPHDR_SYN 0x02
#define TCPHDR_RST 0x04
#define TCPHDR_PSH 0x08
#define TCPHDR_ACK 0x10
#define TCPHDR_URG 0x20
#define TCPHDR_ECE 0x40
#define TCPHDR_CWR 0x80

static inline struct inet_sock *inet_sk(const struct sock *socket)
{
	return (struct inet_sock *)socket;
}

static inline struct inet_connection_sock *inet_csk(const struct sock *socket)
{
	return (struct inet_connection_sock *)socket;
}

static inline struct tcp_sock *tcp_sk(const struct sock *socket)
{
	return (struct tcp_sock *)socket;
}

/* queue_mapping is the index of the receive queue plus 1, or 0 if none was recorded. */
static inline bool skb_rx_queue_recorded(const struct sk_buff *buffer)
{
	return buffer->queue_mapping > 0;
}

static inline u16 skb_get_rx_queue(const struct sk_buff *buffer)
{
	return buffer->queue_mapping - 1;
}

/* Aliases of members. One is copied only if the program uses its name for nothing else. */
#define sk_bound_dev_if __sk_common.skc_bound_dev_if
#define sk_cookie __sk_common.skc_cookie
#define sk_daddr __sk_common.skc_daddr
#define sk_dport __sk_common.skc_dport
#define sk_family __sk_common.skc_family
#define sk_flags __sk_common.skc_flags
#define sk_hash __sk_common.skc_hash
#define sk_net __sk_common.skc_net
#define sk_num __sk_common.skc_num
#define sk_prot __sk_common.skc_prot
#define sk_rcv_saddr __sk_common.skc_rcv_saddr
#define sk_refcnt __sk_common.skc_refcnt
#define sk_rmem_alloc sk_backlog.rmem_alloc
#define sk_state __sk_common.skc_state
#define sk_v6_daddr __sk_common.skc_v6_daddr
#define sk_v6_rcv_saddr __sk_common.skc_v6_rcv_saddr
#define inet_daddr sk.__sk_common.skc_daddr
#define inet_dport sk.__sk_common.skc_dport
#define inet_num sk.__sk_common.skc_num
#define inet_rcv_saddr sk.__sk_common.skc_rcv_saddr
#define s6_addr in6_u.u6_addr8
#define s6_addr16 in6_u.u6_addr16
#define s6_addr32 in6_u.u6_addr32

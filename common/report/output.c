#include "report/output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio_ext.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"

constexpr size_t BUFFER_SIZE = 64 << 10;

static ssize_t write_through(void *cookie, const char *data, size_t size)
{
	struct output *output = cookie;

	for (size_t done = 0; done < size && !output->error;) {
		ssize_t written = write(output->descriptor, data + done, size - done);

		if (written >= 0)
			done += (size_t)written;
		else if (errno == EAGAIN) /* whoever shares stdout has made it non-blocking */
			poll(&(struct pollfd){ output->descriptor, POLLOUT, 0 }, 1, -1);
		else if (errno != EINTR)
			output->error = errno;
	}
	return (ssize_t)size;
}

bool output_open(struct output *output, const char *path)
{
	*output = (struct output){
		.name = path ? path : "stdout",
		.descriptor =
			path ? open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666) : STDOUT_FILENO,
	};
	if (output->descriptor < 0 || fcntl(output->descriptor, F_GETFD) < 0)
		return fail_errno("cannot write to %s", output->name);
	output->stream =
		must(fopencookie(output, "w", (cookie_io_functions_t){ .write = write_through }));
	output->buffer = must(malloc(BUFFER_SIZE));
	setvbuf(output->stream, output->buffer, _IOFBF, BUFFER_SIZE);
	__fsetlocking(output->stream, FSETLOCKING_BYCALLER);
	return true;
}

void output_begin(struct output *output)
{
	/* EINVAL: it is a pipe or a device. */
	if (output->descriptor != STDOUT_FILENO && ftruncate(output->descriptor, 0) != 0 &&
	    errno != EINVAL)
		output->error = errno;
}

bool output_is_abandoned(const struct output *output)
{
	return output->error == EPIPE;
}

[[nodiscard]] static bool check_written(const struct output *output)
{
	if (output->error && !output_is_abandoned(output))
		return fail("cannot write to %s: %s", output->name, strerror(output->error));
	return true;
}

bool output_flush(struct output *output)
{
	fflush(output->stream);
	return check_written(output);
}

bool output_close(struct output *output)
{
	if (!output->stream)
		return true;
	fclose(output->stream);
	free(output->buffer);
	output->stream = nullptr;
	if (output->descriptor != STDOUT_FILENO && close(output->descriptor) != 0 && !output->error)
		output->error = errno;
	return check_written(output);
}

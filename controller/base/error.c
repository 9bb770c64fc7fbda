#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool fail(struct error *error, const char *format, ...)
{
	int cause = errno;
	char message[sizeof error->message] = "";
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(message, sizeof message, format, arguments);
	va_end(arguments);
	memcpy(error->message, message, sizeof message);
	errno = cause;
	return false;
}

/* An optional library that is loaded when first needed, since linking it would slow every start.
 * A static program cannot load one, and links it.
 *
 *     #define FUNCTIONS(X) X(first); X(second)
 *     OPTIONAL_LIBRARY(name, "libname.so.1", FUNCTIONS);
 *
 * Once name_load() has given true, call name.first(). */
#pragma once

#include <dlfcn.h>
#include <stdbool.h>

#define LIBRARY_DECLARE(function) __typeof__(function) *function
#ifdef LIBRARIES_LINKED
#define LIBRARY_OPEN(file) (file)
#define LIBRARY_BIND(function) functions->function = function
#else
#define LIBRARY_OPEN(file) dlopen(file, RTLD_LAZY)
#define LIBRARY_BIND(function)                                                                     \
	library = library && (functions->function = dlsym(library, #function)) ? library : NULL
#endif

#define OPTIONAL_LIBRARY(name, file, FUNCTIONS)                                                    \
	static struct name {                                                                       \
		FUNCTIONS(LIBRARY_DECLARE);                                                        \
	} name;                                                                                    \
	static bool name##_load(void)                                                              \
	{                                                                                          \
		static bool tried;                                                                 \
		static void *library;                                                              \
		struct name *functions = &name;                                                    \
		if (!tried) {                                                                      \
			tried = true;                                                              \
			library = LIBRARY_OPEN(file);                                              \
			FUNCTIONS(LIBRARY_BIND);                                                   \
		}                                                                                  \
		return library;                                                                    \
	}                                                                                          \
	struct name

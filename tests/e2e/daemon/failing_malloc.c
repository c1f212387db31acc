/* For LD_PRELOAD: makes one allocation fail, in the daemon or in any library, on the threads that
 * serve requests. The file that SMRF_MALLOC_COUNTDOWN names holds a 64-bit count, which each
 * allocation lowers; the one that takes it from 1 to 0 fails. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

static _Atomic int64_t *countdown;

__attribute__((constructor)) static void map_countdown(void)
{
    const char *path = getenv("SMRF_MALLOC_COUNTDOWN");
    const int file = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    void *mapped = mmap(NULL, sizeof *countdown, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (mapped == MAP_FAILED)
        abort();
    close(file);
    countdown = mapped;
}

static bool serves_requests(void)
{
    static const char *const names[] = {"stereomrfd", "worker", "disk", "frames", NULL};
    char name[16] = "";
    prctl(PR_GET_NAME, name);
    for (int i = 0; names[i]; i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

static bool fails(void)
{
    if (!countdown || !serves_requests() || atomic_fetch_sub(countdown, 1) != 1)
        return false;
    errno = ENOMEM;
    return true;
}

/* Declares `next`, the function that this one stands before. The first calls precede any thread. */
#define FIND_NEXT(name)                                                                            \
    static __typeof__(name) *next;                                                                 \
    if (!next)                                                                                     \
    *(void **)&next = dlsym(RTLD_NEXT, #name)

void *malloc(size_t size)
{
    FIND_NEXT(malloc);
    return fails() ? NULL : next(size);
}

void *calloc(size_t nmemb, size_t size)
{
    FIND_NEXT(calloc);
    return fails() ? NULL : next(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    FIND_NEXT(realloc);
    return size && fails() ? NULL : next(ptr, size);
}

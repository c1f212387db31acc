/* For LD_PRELOAD: makes one allocation fail, in the program or in any library. The file that
 * SMRF_MALLOC_COUNTDOWN names holds a 64-bit count, which each allocation lowers; the one that
 * takes it from 1 to 0 fails. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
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

static bool fails(void)
{
    if (!countdown || atomic_fetch_sub(countdown, 1) != 1)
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

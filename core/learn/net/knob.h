#ifndef KNOB_H
#define KNOB_H
#include <stdlib.h>
static inline float knob(const char *name, float value)
{
    const char *text = getenv(name);
    return text ? strtof(text, NULL) : value;
}
#endif

#ifndef KNOB_H
#define KNOB_H
#include <stdlib.h>
#define knob(name, value)                                                                          \
    (__extension__({                                                                               \
        static float v_;                                                                           \
        static int k_;                                                                             \
        if (!k_) {                                                                                 \
            const char *t_ = getenv(name);                                                         \
            v_ = t_ ? strtof(t_, NULL) : (value);                                                  \
            k_ = 1;                                                                                \
        }                                                                                          \
        v_;                                                                                        \
    }))
#endif

/* Users' bytes as text that is safe to show. */
#ifndef SMRF_PROTO_BYTES_TEXT_H
#define SMRF_PROTO_BYTES_TEXT_H

#include "proto/bytes/buffer.h"

/* Where UTF-8 text starts with a character that a terminal obeys and does not show, its size in
 * bytes, with its code point in *code; otherwise 0. These are the C0 and C1 controls, DEL, and the
 * characters that break a line or reverse its direction. */
size_t smrf_text_control(unsigned *code, smrf_bytes_t text);

/* Turns each byte that is not UTF-8 into a question mark. */
void smrf_text_make_valid(char *text);

/* The same, and each control character becomes one too. */
void smrf_text_make_printable(char *text);

#endif

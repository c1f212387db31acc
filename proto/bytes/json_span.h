/* Finds a member of a JSON object without building a tree, which for a stored result would take a
 * hundred times as long. It follows strings and brackets, and checks no other syntax. */
#ifndef SMRF_PROTO_BYTES_JSON_SPAN_H
#define SMRF_PROTO_BYTES_JSON_SPAN_H

#include "proto/bytes/buffer.h"

/* The text of the object's own member of this name, which is compared as it is written. A string
 * keeps its quotes. The size is 0 where there is no such member, or it is cut short. */
smrf_bytes_t smrf_json_member(smrf_bytes_t object, const char *name);

/* Walk an array's items. Entering gives what follows its opening bracket, or nothing for any other
 * text; the second takes an item from that, and is false after the last. */
smrf_bytes_t smrf_json_enter_array(smrf_bytes_t text);
bool smrf_json_next_item(smrf_bytes_t *item, smrf_bytes_t *rest);

/* Whether the text is one object that closes, with only white space around it. */
bool smrf_json_object_is_whole(smrf_bytes_t text);

#endif

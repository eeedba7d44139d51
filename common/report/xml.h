#pragma once

#include <stdio.h>

/* Writes any bytes as the text of an element or an attribute. What XML forbids becomes '?'. */
void xml_print_text(FILE *stream, const char *text, size_t size);

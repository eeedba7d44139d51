#pragma once

#include "base/strings.h"

/* "; did you mean a, b or c?" for the candidates nearest in spelling, or "" if none is near. */
char *suggest(const char *misspelt, const strings *candidates);

/* The short names that the C library gives a program under nvcc. */
#pragma once

typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

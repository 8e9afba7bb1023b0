/* Huge pages for a process that runs a compiler. Its code and its heap are each far larger than the
 * TLB covers, which costs most in a virtual machine. Both are only advice, and cannot fail. */
#pragma once

/* Moves the code of the loaded library that holds this address. Forks share the result. */
void pages_enlarge_code(const void *address);
/* Grows the heap now, and keeps it: NVRTC frees all of it after each program. */
void pages_enlarge_heap(void);

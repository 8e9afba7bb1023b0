/* Puts the recorder's shared library into the binary, for record.c. */
    .section .rodata
    .global recorder_start, recorder_end
recorder_start:
    .incbin "out/obj/recorder.so"
recorder_end:
    .section .note.GNU-stack, "", %progbits

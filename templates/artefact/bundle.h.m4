M_jobs([|M_header|])m4_dnl

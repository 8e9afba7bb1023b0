Name: M_bundle
Description: Tuned CUDA kernels, made by Gridsmith
Version: M_version
Cflags: -I"${pcfiledir}"
Libs: -L"${pcfiledir}" -l[||]M_bundle -ldl -lpthread

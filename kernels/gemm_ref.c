/* c = a * transpose(b) through cuBLAS, which is the reference and the rival of gemm.cu.m4. cuBLAS
 * holds matrices by columns, so it is asked for transpose(c) = b * transpose(a). */
#include <cublasLt.h>
#include <cublas_v2.h>
#include <stdint.h>

enum { WORKSPACE_BYTES = 32 << 20 };

static const float one = 1, zero = 0;

void gemm_bf16(void *c, const void *a, const void *b, int m, int n, int k, cudaStream_t stream) {
    static cublasHandle_t handle;
    if (!handle)
        cublasCreate(&handle);
    cublasSetStream(handle, stream);
    cublasSetMathMode(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
    cublasGemmEx(handle, CUBLAS_OP_T, CUBLAS_OP_N, n, m, k, &one, b, CUDA_R_16BF, k, a, CUDA_R_16BF,
                 k, &zero, c, CUDA_R_16BF, n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
}

/* Like the kernel, it sums within the tensor cores all along k, which is cuBLASLt's quicker way. */
void gemm_e4m3(void *c, const void *a, const void *b, int m, int n, int k, cudaStream_t stream) {
    static cublasLtHandle_t handle;
    static void *workspace;
    const cublasOperation_t transposed = CUBLAS_OP_T;
    const int8_t fast = 1;
    cublasLtMatmulDescOpaque_t product;
    cublasLtMatrixLayoutOpaque_t layouts[3];
    if (!handle && cublasLtCreate(&handle) == CUBLAS_STATUS_SUCCESS)
        cudaMalloc(&workspace, WORKSPACE_BYTES);
    cublasLtMatmulDescInit(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F);
    cublasLtMatmulDescSetAttribute(&product, CUBLASLT_MATMUL_DESC_TRANSA, &transposed,
                                   sizeof transposed);
    cublasLtMatmulDescSetAttribute(&product, CUBLASLT_MATMUL_DESC_FAST_ACCUM, &fast, sizeof fast);
    cublasLtMatrixLayoutInit(&layouts[0], CUDA_R_8F_E4M3, k, n, k);
    cublasLtMatrixLayoutInit(&layouts[1], CUDA_R_8F_E4M3, k, m, k);
    cublasLtMatrixLayoutInit(&layouts[2], CUDA_R_16BF, n, m, n);
    cublasLtMatmul(handle, &product, &one, b, &layouts[0], a, &layouts[1], &zero, c, &layouts[2], c,
                   &layouts[2], NULL, workspace, WORKSPACE_BYTES, stream);
}

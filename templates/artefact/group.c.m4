
/* M_name, from M_script. Each value of its gs.one_of has the functions above. */

int M_name[||]_init(void) {
M_cases([|    GS_TRY(M_case[||]_init());
|])    return 0;
}
M_launchers([|
int M_name[||]_[||]M_verb[||](M_launch_parameters) {
M_cases([|    if (M_test)
        return M_case[||]_[||]M_verb[||](M_forwarded);
|])    return GS_ERROR_SIZE;
}
|])M_totals([|
size_t M_name[||]_count_[||]M_symbol[||](M_size_parameters) {
M_cases([|    if (M_test)
        return M_case[||]_count_[||]M_symbol[||](M_sizes);
|])    return 0;
}
|])M_has_workspace([|
size_t M_name[||]_workspace_size(M_size_parameters) {
M_cases([|    if (M_test)
        return M_case[||]_workspace_size(M_sizes);
|])    return 0;
}
|])M_constants([|
int M_name[||]_set_[||]M_symbol[||](void *stream, const M_type *values, size_t count) {
M_cases([|    GS_TRY(M_case[||]_set_[||]M_symbol[||](stream, values, count));
|])    return 0;
}
|])
int M_name[||]_select(M_select_parameters) {
M_cases([|    if (M_test) {
        M_case[||]_variant gs_own;
        GS_TRY(M_case[||]_select(M_sizes[||]M_has_sizes([|, |])&gs_own));
        memcpy(M_selected, &gs_own, sizeof gs_own);
        return 0;
    }
|])    return GS_ERROR_SIZE;
}

int M_name[||]_release(void) {
M_cases([|    GS_TRY(M_case[||]_release());
|])    return 0;
}

const char *M_name[||]_strerror(int status) {
    return gs_strerror(status);
}

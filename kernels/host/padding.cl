// It comes before every kernel, and lets a launch be padded to whole groups without the kernel seeing that.
// The launch's offset is the amount of padding. Taking it off the id and the size gives those of the true launch.
size_t pixcl_global_id(uint dimension) { return get_global_id(dimension) - get_global_offset(dimension); }
size_t pixcl_global_size(uint dimension) { return get_global_size(dimension) - get_global_offset(dimension); }
size_t pixcl_global_offset(uint dimension) { return 0; }
#undef get_global_id
#undef get_global_size
#undef get_global_offset
#define get_global_id pixcl_global_id
#define get_global_size pixcl_global_size
#define get_global_offset pixcl_global_offset
#define PIXCL_GUARD if ((uint)get_global_id(0) >= (uint)get_global_size(0) || (uint)get_global_id(1) >= (uint)get_global_size(1)) return;

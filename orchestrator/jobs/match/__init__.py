"""Link two tables, or find the duplicates in one."""

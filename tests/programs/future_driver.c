int cuMemAlloc_v9(void)
{
    return 42;
}

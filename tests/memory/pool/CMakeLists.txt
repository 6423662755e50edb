ist_add_test(pool_growth test_growth.c)
ist_add_test(pool_model test_model.c DEVICES cpu emu cuda)

ist_add_test(vector test_vector.c DEVICES cpu emu cuda)

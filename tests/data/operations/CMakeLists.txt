ist_add_test(operations main.c samples.c elementwise.c reductions.c placement.c ${rig} DEVICES cpu emu ${gpus})

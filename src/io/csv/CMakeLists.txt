target_sources(isthmus PRIVATE
    census.c columns.c dialects.c fields.c header.c layout.c lines.c load.c number.c number_layout.c
    number_top.c plain.c reader.c record.c role_frames.c role_margins.c role_names.c roles.c rounds.c
    save.c survey.c text.c traits.c values.c)

/* The font and the sprites, as text that video_start turns into tiles. */
#ifndef ART_H
#define ART_H

/* ASCII from the space to the underscore. A '#' is ink. */
enum { FONT_ROWS = 4, GLYPHS_IN_ROW = 16, GLYPH_WIDTH = 6, GLYPH_PITCH = 7, GLYPH_HEIGHT = 7 };
extern const char font_art[FONT_ROWS][GLYPH_HEIGHT][GLYPHS_IN_ROW * GLYPH_PITCH];

/* A digit is a shade: 1 outline, 2 dark, 3 plain, 4 light, 5 white. */
enum { SPRITE_SIZE = 16 };
typedef enum { RUNNER, RUNNER_HOP, RUNNER_ASLEEP, GEM, POINTER, SHAPES } shape;
extern const char sprite_art[SHAPES][SPRITE_SIZE][SPRITE_SIZE + 1];

#endif

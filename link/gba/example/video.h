/* Drawing. Each frame is drawn from nothing, and shown by video_show. */
#ifndef VIDEO_H
#define VIDEO_H

#include "art.h"

/* The screen, in cells of 8 by 8 pixels. */
enum { COLUMNS = 30, ROWS = 20, CENTRED = -1 };

/* The first four are the players'. */
typedef enum { RED, BLUE, GREEN, YELLOW, WHITE, GREY, CYAN, COLOURS } colour;

void video_start(void);

/* Call it early in the vertical blank. */
void video_show(void);

/* These count in cells. A panel covers the text drawn before it. */
void draw_text(int column, int row, colour c, const char *text);
void draw_big_text(int column, int row, colour c, const char *text);
void draw_panel(int column, int row, int width, int height);

/* These count in pixels. An earlier sprite covers a later one. */
void draw_sprite(int x, int y, colour c, shape s);
void draw_sprite_on_panel(int x, int y, colour c, shape s);
void scroll_floor(int by);

#endif

/* What main.c decides and screens.c draws. Globals, so that a scenario can use them by name. */
#ifndef GAME_H
#define GAME_H

#include "linkhold.h"

/* The values of game_screen. */
enum { MENU, CODE, JOINING, LOBBY, PLAY, RESULT, TROUBLE };

enum { QUICK_MATCH, CREATE_ROOM, JOIN_BY_CODE, REJOIN, MENU_ITEMS };

extern uint8_t game_screen;
extern uint8_t game_cursor;                /* a menu item, or a digit of the code */
extern char game_code[LH_CODE_LENGTH + 1]; /* being typed, and then the room's */
extern lh_reason game_trouble;

/* Whether this player can start a match now. */
bool game_can_start(void);

void draw_screen(void);

#endif

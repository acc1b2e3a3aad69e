// A bat-and-ball game that plays itself until you press Left or Right (or A or D).
#include <pixcl.h>

#pragma pixcl size 192x108
#pragma pixcl param speed 85.0 30..200
#pragma pixcl param bat_width 26.0 8..60
#pragma pixcl buffer game count=1
#pragma pixcl pass play items=1
#pragma pixcl pass draw

// The court has its own units, which `draw` fits to the canvas.
enum { W = 192, H = 108, WALL = 5, TOP = 12, BAT = 100, COLUMNS = 13, ROWS = 6, TRAIL = 8 };
constant uint colours[ROWS][3] = {
    {0xff9aa8, 0xf0476b, 0xa3285c}, {0xffc285, 0xf7823b, 0xb54a35}, {0xfff2a8, 0xffcb47, 0xc4862f},
    {0xc2f58f, 0x5fcc5f, 0x2a8a5c}, {0x9cf0f0, 0x35b0e0, 0x2569ad}, {0xd6adff, 0x9466e8, 0x5a3fa8}};

typedef struct {
    float2 ball, heading, trail[TRAIL];
    float bat, wait, owed, broken[ROWS * COLUMNS];  // Seconds since each brick broke, or 0 while it stands.
    int score, lives, left, human, ticks;
} Game;

// The brick that has a place at `p`, or -1. Bricks are 14 by 6.
int brick_at(float2 p) {
    int2 cell = convert_int2_rtn((p - (float2)(WALL, TOP + 10)) / (float2)(14.0f, 6.0f));
    return cell.x >= 0 && cell.x < COLUMNS && cell.y >= 0 && cell.y < ROWS ? cell.y * COLUMNS + cell.x : -1;
}

bool blocked(global Game *game, float2 p) {
    int i = brick_at(p);
    if (i < 0 || game->broken[i] > 0.0f) return p.x < WALL + 1 || p.x > W - WALL - 1 || p.y < TOP + 1;
    game->broken[i] = 0.001f, game->score += 10 * (ROWS - i / COLUMNS), game->left--;
    return true;
}

// One work-item runs the rules, in ticks of a fixed length, so that the game is the same at any frame rate.
kernel void play(global Game *game, global const uchar *keys, float dt, float speed, float bat_width) {
    const float tick = 1.0f / 240.0f;
    int steer = (keys[KEY_RIGHT] || keys['D']) - (keys[KEY_LEFT] || keys['A']);
    if (steer && !game->human) game->human = 1, game->lives = 0;
    for (game->owed += fmin(dt, 1.0f); game->owed >= 0.0f; game->owed -= tick, game->ticks++) {
        // The buffer starts as zeros, which reads as a game that is over.
        if (game->lives == 0) game->score = game->left = 0, game->lives = 3, game->bat = W / 2;
        for (int i = 0; i < ROWS * COLUMNS; i++)
            game->broken[i] = game->left && game->broken[i] > 0.0f ? game->broken[i] + tick : 0.0f;
        if (game->left == 0) game->left = ROWS * COLUMNS, game->wait = 1.0f;

        float aim = game->ball.x + 0.4f * bat_width * sin(game->ticks * 0.004f), reach = bat_width / 2.0f;
        float push = game->human ? steer : clamp((aim - game->bat) / 3.0f, -1.0f, 1.0f);
        game->bat = clamp(game->bat + 1.7f * speed * tick * push, WALL + reach, W - WALL - reach);
        if (game->wait > 0.0f) {
            game->wait -= tick;
            game->ball = (float2)(game->bat, BAT - 2);
            game->heading = (float2)(0.6f, -0.8f);
        }

        // Trying each axis alone tells which way to bounce.
        float2 ball = game->ball, heading = game->heading, move = heading * speed * tick;
        if (blocked(game, ball + (float2)(move.x, 0.0f))) heading.x = -heading.x; else ball.x += move.x;
        if (blocked(game, ball + (float2)(0.0f, move.y))) heading.y = -heading.y; else ball.y += move.y;
        if (heading.y > 0.0f && fabs(ball.y - BAT) < 2.0f && fabs(ball.x - game->bat) < reach + 2.0f)
            heading = normalize((float2)(1.4f * (ball.x - game->bat) / reach, -1.0f));
        if (ball.y > H) game->lives--, game->wait = 1.0f;
        game->ball = ball, game->heading = heading, game->trail[game->ticks / 4 % TRAIL] = ball;
    }
}

kernel void draw(global const Game *game, write_only image2d_t screen, float2 resolution, float bat_width) {
    float2 court = (float2)(W, H), fit = court / resolution;
    float2 f = (convert_float2(px_pixel()) + 0.5f - resolution / 2.0f) * fmax(fit.x, fit.y) + court / 2.0f;
    int2 p = convert_int2_rtn(f);
    uint ink = (p.x / 8 + p.y / 8) & 1 ? 0x171433 : 0x1b183b;
    int i = brick_at(f), shadow = brick_at(f - 2.0f);
    if (shadow >= 0 && game->broken[shadow] == 0.0f) ink = 0x0d0b21;
    for (int j = 0; j < TRAIL; j++) if (distance(f, game->trail[j]) < 1.0f) ink = 0x5a55a3;
    if (i >= 0) {
        // A broken brick flashes, then crumbles away.
        int x = (p.x - WALL) % 14, y = (p.y - TOP - 10) % 6;
        float gone = game->broken[i];
        if (x < 13 && y < 5 && 2.5f * gone <= px_unit(px_hash2(p)))
            ink = gone > 0.0f && gone < 0.08f ? 0xffffff : colours[i / COLUMNS][y == 4 || x == 12 ? 2 : x && y];
    }
    float along = fabs(f.x - round(game->bat)) - bat_width / 2.0f;
    if (along < 0.0f && p.y >= BAT && p.y < BAT + 3)
        ink = along > -3.0f ? colours[0][p.y - BAT] : p.y == BAT ? 0xffffff : 0x9aa3c7;
    if (distance(f, round(game->ball)) < 2.0f) ink = 0xffffff;

    int outside = max(max(WALL - p.x, p.x - (W - WALL - 1)), TOP - p.y);
    if (outside > 0) ink = outside == 1 ? 0x757bb5 : outside == 2 ? 0x3d3f73 : 0x0d0b21;
    if (px_text(p - (int2)(WALL, 3), "SCORE")) ink = 0x757bb5;
    if (px_number(p - (int2)(WALL + 24, 3), game->score, 5)) ink = 0xffcb47;
    if (!game->human && px_text(p - (int2)(70, 3), "PRESS < OR > TO PLAY"))
        ink = game->ticks & 128 ? 0x757bb5 : 0xffffff;
    for (int j = 0; j < game->lives; j++) if (distance(f, (float2)(W - WALL - 2 - 6 * j, 5)) < 2.0f) ink = 0xf0476b;
    write_imagef(screen, px_pixel(), px_hex(ink));
}

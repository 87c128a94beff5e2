# Written by vrm, which replaces this file only while the rest has the checksum 9a9cd8351436
title: 'Figure 3: the true surface'
seed: 0
dataset:
  name: sine_surface
  points: 20
  noise: 0.0
  grid: 30
folds: 5
repeats: 1

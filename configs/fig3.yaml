title: "Figure 3: the true surface"
dataset: {name: sine_surface}  # with no model, a run only plots the dataset

# A circuit for 1:10 cars, 2 m wide, with two hairpins. circuit.csv is its centre line.
image: circuit.png
resolution: 0.05
origin: [0.0, 0.0, 0.0]
negate: 0
occupied_thresh: 0.65
free_thresh: 0.196

# One consultation: prodsys prove houseplant.pddl-lite --answers answers.yaml
"How does the soil feel, a finger deep?": soggy
"Are some of the leaves yellow?": yes
"Does the pot have a drainage hole?": unknown
"Does the soil smell sour?": yes
"Are some of the leaves limp?": yes
